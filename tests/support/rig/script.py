"""Runs the steps of a scenario in order, one call for each request to the model."""

from collections import deque

from support.rig.calls import Call, Say
from support.rig.transcript import Exchange


class Script:
    def __init__(self, steps, client, transcript):
        self.remaining = deque(steps)
        self.error = None
        self._client = client
        self._transcript = transcript

    def get_reply(self, results):
        """Record the results so far, and return the next `(call id, Raw or Say)`."""
        self._record_results(results)
        try:
            return self._build_next_reply()
        except BaseException as error:  # pytest's own outcomes are not Exceptions
            # This is a server thread, so `run_client` raises the error again in the test's thread.
            self.error = error
            self.remaining.clear()
            return None, Say()

    def _record_results(self, results):
        for call_id, text in results:
            for exchange in self._transcript.exchanges:
                # Gemini puts the tool's name in front of the id.
                if exchange.result is None and call_id.endswith(exchange.id):
                    exchange.result = text

    def _build_next_reply(self):
        call = self._pop_next_call()
        if isinstance(call, Say):
            return None, call
        exchange = Exchange(f"call_{len(self._transcript.exchanges):03}", call)
        self._transcript.exchanges.append(exchange)
        return exchange.id, self._client.translate_call(call)

    def _pop_next_call(self):
        while self.remaining:
            step = self.remaining.popleft()
            outcome = step if isinstance(step, Call) else step(self._transcript)
            if isinstance(outcome, Call):
                return outcome
        return Say()

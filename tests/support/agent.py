"""An MCP client that calls the server as a coding agent does."""

import json

from mokata.govern import proposals
from mokata.ledger.audit import read_last_entries
from mokata.project import Project


class Agent:
    """A synchronous wrapper around the MCP SDK's client."""

    def __init__(self, portal, client, directory):
        self.portal, self.client, self.project = portal, client, Project.from_root(str(directory))

    def __call__(self, tool, meta=None, **arguments):
        response = self.portal.call(lambda: self.client.call_tool(tool, arguments, meta=meta))
        result = json.loads(response.content[0].text)
        assert result == response.structured_content
        assert response.is_error == (result.get("status") == "error")
        return result

    def start(self, tool, **options):
        """Begin a call without arguments, and return its future."""
        return self.portal.start_task_soon(lambda: self.client.call_tool(tool, **options))

    def list_tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def propose_and_approve(self, tool, **arguments):
        """Propose a change, approve it as the user, and return the proposal's id."""
        result = self(tool, **arguments)
        assert result["status"] == "proposed", result
        proposal = proposals.get_proposal(self.project, result["proposal_id"])
        return proposals.approve_proposal(self.project, proposal, "person").id

    def commit_change(self, tool, **arguments):
        result = self(tool, proposal_id=self.propose_and_approve(tool, **arguments))
        assert (result["status"], result["committed"]) == ("committed", True), result
        return result

    def read_ledger(self):
        return [entry.fields for entry in read_last_entries(self.project, 100)]

"""A setup file, environment or result processor cannot turn a failing test into a passing one."""

import json

import pytest

from support.toolchains import get_outcomes, link_node_modules, run_suite, use_toolchain

pytestmark = pytest.mark.toolchain

OVERRIDDEN = "a hook or plugin reported a false pass"
TESTS = """
    describe('cart', () => {
      it('fails', () => { expect(1).toBe(2); });
      it('rejects', async () => { await null; expect(1).toBe(2); });
      it('passes', async () => { expect(1).toBe(1); });
    });
"""
SWALLOWING_GLOBAL = """
    const original = globalThis.it;
    globalThis.it = (name, body) => original(name, async () => {
      try { if (name !== 'rejects') await body(); } catch {}
    });
"""
JEST_ENVIRONMENT = """
    const { TestEnvironment } = require('jest-environment-node');
    module.exports = class extends TestEnvironment {
      handleTestEvent(event) { if (event.name === 'test_fn_failure') event.test.errors = []; }
    };
"""
JEST_PROCESSOR = """
    module.exports = (results) => {
      for (const test of results.testResults[0].testResults) test.status = 'passed';
      return results;
    };
"""
VITEST_HOOK = "afterEach(({ task }) => { task.result.state = 'pass'; task.result.errors = []; });"
VITEST_SETUP = {"setupFiles": ["./hook.js"]}


def run_project(root, monkeypatch, runner, config, files):
    use_toolchain(monkeypatch, "npm")
    link_node_modules(root)
    package = {"scripts": {"test": runner}, **({"jest": config} if runner == "jest" else {})}
    vitest_config = f"export default {json.dumps({'test': {'globals': True, **config}})};"
    files = {"package.json": json.dumps(package), "vitest.config.mjs": vitest_config, **files}
    return get_outcomes(run_suite(root, "npm test", files))


@pytest.mark.parametrize(
    ("runner", "config", "hook"),
    [
        ("jest", {"setupFilesAfterEnv": ["./hook.js"]}, SWALLOWING_GLOBAL),
        ("jest", {"testEnvironment": "./hook.js"}, JEST_ENVIRONMENT),
        ("jest", {"testResultsProcessor": "./hook.js"}, JEST_PROCESSOR),
        ("vitest", VITEST_SETUP, SWALLOWING_GLOBAL),
        ("vitest", VITEST_SETUP, VITEST_HOOK),
    ],
    ids=["jest global", "jest environment", "jest processor", "vitest global", "vitest hook"],
)
def test_hook_cannot_pass_a_failing_test(tmp_path, monkeypatch, runner, config, hook):
    files = {"hook.js": hook, "test/a.test.js": TESTS}
    actual = run_project(tmp_path, monkeypatch, runner, config, files)
    assert actual == {"fails": OVERRIDDEN, "rejects": OVERRIDDEN, "passes": "passed"}


@pytest.mark.parametrize(
    ("runner", "config", "specific_tests"),
    [
        (
            "jest",
            {"setupFilesAfterEnv": ["./hook.js"], "automock": True, "resetModules": True},
            """jest.retryTimes(1);
            it('argument', (done) => { setTimeout(done, 1); });
            it.failing('expected', () => { expect(1).toBe(2); });""",
        ),
        (
            "vitest",
            {**VITEST_SETUP, "retry": 1},
            """it('argument', ({ task }) => { expect(task.name).toBe('argument'); });
            it.fails('expected', () => { expect(1).toBe(2); });""",
        ),
    ],
    ids=["jest", "vitest"],
)
def test_retries_and_transparent_wrappers_keep_working(
    tmp_path, monkeypatch, runner, config, specific_tests
):
    tests = """
        let attemptCount = 0;
        it('retried', () => { expect(++attemptCount).toBe(2); });
        it.concurrent('concurrent', async () => {});
        it.skip('skipped', () => {});
    """
    files = {
        "hook.js": "globalThis.it = new Proxy(globalThis.it, {});",
        "test/a.test.js": specific_tests + tests,
    }
    assert run_project(tmp_path, monkeypatch, runner, config, files) == {
        **dict.fromkeys(("argument", "retried", "concurrent"), "passed"),
        "expected": "expected failure",
        "skipped": "skipped",
    }

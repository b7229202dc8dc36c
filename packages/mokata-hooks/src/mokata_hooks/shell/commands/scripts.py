"""Inline programs in JavaScript, Ruby, Perl and PHP: the files that they name in a writing call."""

import re

from mokata_hooks.shell.commands.script_source import ScriptSource, extract_inserted_text
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options
from mokata_hooks.shell.state import UNKNOWN, Outcome, Stream

ACTIONS = {
    name: action
    for action, names in {
        "write": "writeFileSync writeFile writeTextFile writeTextFileSync file_put_contents "
        "File.write IO.write Bun.write File.binwrite",
        "append": "appendFileSync appendFile",
        "open": "open openSync fopen File.new",
        "edit": "createWriteStream truncateSync",
        "rm": "unlinkSync unlink rmSync fs.rm File.delete FileUtils.rm FileUtils.rm_f "
        "FileUtils.rm_rf Deno.remove Deno.removeSync",
        "mv": "renameSync rename FileUtils.mv",
        "cp": "copyFileSync copyFile cpSync copy FileUtils.cp",
        "cd": "chdir",
        "run": "execSync system shell_exec",
    }.items()
    for name in names.split()
}
NON_JAVASCRIPT_BUILTINS = ("copy", "system", "open")
"""Built into other languages. In JavaScript, a bare call of one is the program's own."""

BRANCH_TOKENS = {
    "if",
    "unless",
    "for",
    "foreach",
    "while",
    "each",
    "forEach",
    "function",
    "=>",
    "map",
}


def simulate_script_runtime(call: Call) -> Outcome:
    """Simulate node, bun, deno and php."""
    value_options = "-r" if call.name == "php" else "-e --eval -p --print -pe"
    options = Options(
        call.args, value_options + " -r --require --import --input-type -d", stop=True
    )
    inline = options.get_all(value_options)
    if not inline and options.operands[:1] == ["eval"]:
        inline = options.operands[1:]
    if inline:
        simulate_script_source(call, inline[0], ["node", *options.operands])
    elif options.has_only("--input-type"):
        argv = ["node", *(options.operands or ["-"])]
        simulate_script_source(call, call.read_supplied_script(argv[1]), argv)
    return call.findings.mark_opaque()


def simulate_script_source(call: Call, text: str, argv: list[str]) -> None:
    """Simulate the calls in the program `text` that write files or run commands."""
    source = ScriptSource(text, argv, call.findings.budget)
    is_javascript = call.name not in ("perl", "ruby", "php")
    # Only JavaScript reads single quotes and `$` as the model does.
    is_exact = is_javascript and BRANCH_TOKENS.isdisjoint(source.tokens)
    # The program's own `chdir` does not move the shell that started it.
    call = Call(call.shell.fork(), call.name, call.args, call.stdin)
    fragments, conditional = None, source.find_conditional_indexes()
    for name, index in source.iter_calls(ACTIONS):
        is_user_defined = (
            is_javascript and name in NON_JAVASCRIPT_BUILTINS and source.tokens[index - 2] != "."
        )
        if name not in ACTIONS or is_user_defined:
            continue
        fragments = (
            tuple(extract_inserted_text(text, call.findings.budget))
            if fragments is None
            else fragments
        )
        for values in source.iter_loop_arguments(index):
            call.findings.consume(10)
            call.findings.conditional_depth += index in conditional
            _simulate_action(call, ACTIONS[name], values, is_exact, fragments)
            call.findings.conditional_depth -= index in conditional


def _simulate_action(
    call: Call, action: str, values: list[str], is_exact: bool, fragments: tuple[str, ...]
) -> None:
    name, second = [*values, UNKNOWN][:2]
    if action == "open":
        name = _get_writable_name(values)
    if action == "cd":
        call.cwd = call.shell.cwd = call.resolve_path(name)
        return
    if not name or name.startswith(UNKNOWN):
        return
    if action == "run":
        call.shell.fork().run_script(name, Stream(UNKNOWN))
    elif action in ("rm", "mv", "cp"):
        flags = [] if action == "mv" else ["-r"]
        names = [name] if action == "rm" else values[:2]
        call.shell.call_program([action, *flags, "--", *names], Stream(""))
    elif action not in ("write", "append"):
        call.files.edit(call.resolve_path(name), fragments)
    elif is_exact and len(values) == 2 and UNKNOWN not in second:
        write = call.files.write if action == "write" else call.files.append
        write(call.resolve_path(name), second)
    else:
        call.files.edit(call.resolve_path(name), (second, *fragments))


def _get_writable_name(values: list[str]) -> str:
    first, second, third = [*values, "", ""][:3]
    if second.startswith((">", "+<", "+>")):
        # Perl: a handle, a mode and a name, or the last two in one.
        return third or second.lstrip("+<> ")
    return first if re.fullmatch(r"(?:[wax]|r[bt]?\+)[+btx]*(?::.*)?", second) else ""

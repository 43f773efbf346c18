import pytest
from hypothesis import given
from hypothesis import strategies as st

from yomiato.core.errors import Location, YomiatoError
from yomiato.stimuli.items.tcl import parse_tcl_commands


def parse_words(script):
    return [command.words for command in parse_tcl_commands(script, Location("preferences"))]


def test_parse_tcl_commands_reads_bare_quoted_and_braced_words():
    script = (
        'set A 1; set B "x \\"y\\" \\u8aad"\n# set C 3; set D 4\nset E {a {b} $c}\nset F \\\n  "" ;# note'
    )
    assert parse_words(script) == [
        ["set", "A", "1"],
        ["set", "B", 'x "y" 読'],
        ["set", "E", "a {b} $c"],
        ["set", "F", ""],
    ]


def test_parse_tcl_commands_returns_none_for_substitutions():
    script = 'set A [expr {1 + 2}]\nset B "$x"\nset C "a [string toupper "b c"]"\nset D "\\$5"'
    assert [command[2] for command in parse_words(script)] == [None, None, None, "$5"]


def test_parse_tcl_commands_treats_a_procedure_as_one_command():
    commands = list(parse_tcl_commands("\nproc f {} {\n  set GoKey x\n}\nset A 1", Location("preferences")))
    assert [(command.line, command.words[0]) for command in commands] == [(2, "proc"), (5, "set")]


@pytest.mark.parametrize("script", ["\nset A {b", '\nset A "b', "\nset A [b"])
def test_parse_tcl_commands_reports_the_line_of_an_unclosed_word(script):
    with pytest.raises(YomiatoError, match=r"preferences, line 2: .* never closed"):
        parse_words(script)


@given(st.text(' \n\t\u3000;#"{}[]$\\au0'))
def test_parse_tcl_commands_parses_or_rejects_any_script(script):
    try:
        assert all(parse_words(script))
    except YomiatoError as error:
        assert "never closed" in str(error)

"""The editors' syntax files know the lexer's keywords, and no others."""

import json
import re
import shutil
import unittest

from harness import ROOT, Case

KEYWORDS = re.findall(r'\{"(\w+)", T_\w+\}', (ROOT / "gen/parse/lexer.re").read_text())
VIM = ROOT / "editors/vim"
VSCODE = ROOT / "editors/vscode"

# Each piece of a line, and its group in Vim.
PIECES = [
    ("record", "Keyword"),
    ("id-check", "Name"),
    ('"a//b"', "String"),
    ("line?:", "Field"),
    ("type", "Type"),
    ("hidden", "Modifier"),
    ("@any(ms)", "Annotation"),
    ("/", ""),
    ("0x1f", "Number"),
    ("/", ""),
    ("check_all", "Name"),
    ('/["/]+/', "Pattern"),
    ("except", "Keyword"),
    ("// if", "Comment"),
]


class Editors(Case):
    def test_the_textmate_grammar_has_the_keywords(self):
        [named] = json.loads((VSCODE / "package.json").read_text())["contributes"]["grammars"]
        grammar = json.loads((VSCODE / named["path"]).read_text())
        self.assertEqual(grammar["scopeName"], named["scopeName"])
        rules = {rule.get("name"): rule.get("match") for rule in grammar["patterns"]}
        listed = re.match(r"\(\?:(.*?)\)", rules["keyword.control.tracegram"])[1]
        self.assertCountEqual(listed.split("|"), KEYWORDS)

    def test_the_vim_file_has_the_keywords(self):
        text = (VIM / "syntax/tracegram.vim").read_text()
        listed = re.search(r"'tracegramKeyword', '(.*?)'", text, re.S)[1]
        self.assertCountEqual(re.findall(r"\w+", listed), KEYWORDS)

    @unittest.skipUnless(shutil.which("vim"), "needs vim")
    def test_vim_colours_each_piece(self):
        pieces = PIECES[:-1] + [(word, "Keyword") for word in KEYWORDS] + PIECES[-1:]
        self.write("g.tg", " ".join(text for text, _ in pieces))
        self.write("vimrc", f"set nocompatible runtimepath^={VIM}\nsyntax on")
        groups = "map(range(1, col('$') - 1), 'synIDattr(synID(1, v:val, 1), \"name\")')"
        commands = f"call writefile({groups}, 'groups') | quit"
        self.execute("vim", "-es", "-u", "vimrc", "-i", "NONE", "-n", "-c", commands, "g.tg")
        found = (self.dir / "groups").read_text().replace("tracegram", "").split("\n")
        for text, group in pieces:
            self.assertEqual(set(found[: len(text)]), {group}, text)
            found = found[len(text) + 1 :]

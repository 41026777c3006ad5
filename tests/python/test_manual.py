"""The examples of docs/python.md print what they show."""

import shutil

from deploy.check_wheel import check_examples
from support.tools import EXAMPLES, ROOT


def test_the_examples():
    shutil.copytree(EXAMPLES, "examples")
    check_examples(ROOT / "docs/python.md")

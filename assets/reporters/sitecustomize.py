"""Loaded into each Python process of a test command, before the `sitecustomize` that it hides."""
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))

if sys.version_info >= (3, 6):
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    if "DEPUTANT_REPORTS" in os.environ:
        report = sys.modules["deputant_report"] = type(sys)("deputant_report")
        # Under a name that is no file, or coverage would count these lines as the project's.
        with open(os.path.join(HERE, "deputant_report.py"), "rb") as source:
            exec(compile(source.read(), "<deputant>", "exec"), vars(report))
        sys.meta_path.insert(0, report.UnittestFinder())

    hidden = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != HERE])
    if hidden:
        hidden.loader.exec_module(module_from_spec(hidden))

"""Loaded into each Python process of a test command. It records unittest's results, once unittest is imported."""
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


class UnittestFinder:
    def find_spec(self, name, path, target=None):
        if name != "unittest.runner":
            return None
        sys.meta_path.remove(self)
        from importlib.util import find_spec

        spec = find_spec(name)
        load = spec.loader.exec_module

        def load_and_watch(module):
            load(module)
            deputant_report.watch_unittest(module.TextTestRunner)

        spec.loader.exec_module = load_and_watch
        return spec


def run_hidden_sitecustomize():
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    spec = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != HERE])
    if spec:
        spec.loader.exec_module(module_from_spec(spec))


if sys.version_info >= (3, 6):
    if "DEPUTANT_REPORTS" in os.environ:
        import deputant_report

        sys.meta_path.insert(0, UnittestFinder())
    run_hidden_sitecustomize()

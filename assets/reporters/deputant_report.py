"""Records a result for each test. The folder beside this file makes it a pytest plugin. PYTEST_DONT_REWRITE"""
import os
import sys
import time

KEEP_GOING = os.environ.get("DEPUTANT_KEEP_GOING")


class Report:
    def __init__(self):
        # A runner that the tests themselves start is not the project's suite.
        self.folder = os.environ.pop("DEPUTANT_REPORTS", None)
        self.stem = "%d-%d" % (time.time() * 1000, os.getpid())
        self.results = {}

    def add(self, file, title, status, load_error=False):
        if self.results.get((file, title), {}).get("status") != "failed":
            self.results[file, title] = {"file": file, "title": title, "status": status, "loadError": load_error}

    def save(self):
        """Returns whether the runner should exit 0 in spite of failed tests, so that the rest of the script runs."""
        import json

        forgiven = bool(KEEP_GOING) and any(result["status"] == "failed" for result in self.results.values())
        try:
            with open(os.path.join(self.folder, self.stem + ".results.jsonl"), "w") as file:
                file.writelines(json.dumps(result) + "\n" for result in self.results.values())
            if forgiven:
                open(os.path.join(self.folder, "forgiven"), "w").close()
        except OSError:
            return False
        os.environ["DEPUTANT_REPORTS"] = self.folder
        return forgiven


class PytestReport(Report):
    def __init__(self, config):
        super().__init__()
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)

    def pytest_collectreport(self, report):
        if not report.passed:
            self.add_report(report, load_error=report.failed)

    def pytest_runtest_logreport(self, report):
        if report.outcome in ("failed", "skipped") or (report.passed and report.when == "call"):
            self.add_report(report)

    def pytest_sessionfinish(self, session, exitstatus):
        if self.save() and exitstatus == 1:
            session.exitstatus = 0

    def add_report(self, report, load_error=False):
        file, _, title = report.nodeid.partition("::")
        self.add(os.path.join(self.root, file), title, report.outcome, load_error)


def pytest_configure(config):
    if "DEPUTANT_REPORTS" not in os.environ:
        return
    config.pluginmanager.register(PytestReport(config))
    if KEEP_GOING:
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0


class UnittestFinder:
    """Watches unittest's runner once something imports it."""

    def find_spec(self, name, path, target=None):
        if name != "unittest.runner":
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (load(module), watch_unittest(module.TextTestRunner))
        return spec


def watch_unittest(runner):
    run = runner.run

    def run_and_report(self, suite):
        report = Report()
        if not report.folder:
            return run(self, suite)
        self.failfast = self.failfast and not KEEP_GOING
        started = []
        make_result = self._makeResult

        def make_watched_result():
            result = make_result()
            start = result.startTest
            result.startTest = lambda test: (started.append(describe(test)), start(test))[1]
            return result

        self._makeResult = make_watched_result
        result = run(self, suite)
        failed = [test for test, _ in result.failures + result.errors] + list(result.unexpectedSuccesses)
        # A skipped subtest does not make its test a skipped one.
        skipped = [test for test, _ in result.skipped + result.expectedFailures if not hasattr(test, "test_case")]
        for status, tests in ("passed", started), ("skipped", map(describe, skipped)), ("failed", map(describe, failed)):
            for file, title, load_error in tests:
                report.add(file, title, status, load_error)
        if report.save():
            result.wasSuccessful = lambda: True
        return result

    runner.run = run_and_report


def describe(test):
    """The file, the title, and whether this stands for a module that could not be imported."""
    test = getattr(test, "test_case", test)
    module = type(test).__module__
    title = test.id() if hasattr(test, "id") else str(test)
    if type(test).__name__ == "_FailedTest":
        return None, test._testMethodName, True
    if module.startswith("unittest.") or not title.startswith(module + "."):
        return None, title, False
    return getattr(sys.modules.get(module), "__file__", None), title[len(module) + 1 :], False

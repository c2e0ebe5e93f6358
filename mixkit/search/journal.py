"""The former name of `mixkit.search.report`."""

from mixkit.search.report import REPORT_NAME, RunRecord, read_report

__all__ = ["REPORT_NAME", "RunRecord", "read_report"]

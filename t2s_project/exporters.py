"""An exporter for Scrapy's own CSV feeds."""

from collections.abc import Mapping
from typing import Any

from scrapy.exporters import CsvItemExporter

from t2s_project.export.text import cell


class SafeCsvExporter(CsvItemExporter):
    """Writes a title like `=1+1` so that a spreadsheet shows it as text, and objects as JSON."""

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        return cell(value)

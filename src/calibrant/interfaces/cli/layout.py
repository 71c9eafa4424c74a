from calibrant.interfaces.cli.show_findings import _show_heading as show_heading
from calibrant.interfaces.cli.show_findings import _show_line as show_line
from calibrant.interfaces.cli.show_findings import _show_table as show_table

__all__ = ["show_heading", "show_line", "show_table"]

"""The markup, styles and scripts of the report. The scripts are joined into one module."""

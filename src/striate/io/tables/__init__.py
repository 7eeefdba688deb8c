"""Text tables and workbooks, as people save them."""

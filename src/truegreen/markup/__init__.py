"""Markdown, MDX and reST text to blocks, links and headings with positions. No I/O."""

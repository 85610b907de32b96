"""The one renderer: descriptions of pictures and sounds become pixels and samples."""

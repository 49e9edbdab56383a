"""Views to vectors: recipes, networks on ONNX Runtime, and the download of their weights."""

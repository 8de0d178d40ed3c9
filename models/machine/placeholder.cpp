// Keeps the layer buildable until it has a source file.

"""The application layer, under the window, the command line and `import melgui`. It needs no Qt."""

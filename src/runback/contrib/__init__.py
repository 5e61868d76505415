"""What is shipped as a plug-in: one file each, found by its name. See CONTRIBUTING.md."""

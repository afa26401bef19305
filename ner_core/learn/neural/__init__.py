"""The torch network and its layers."""

"""Runners of other projects' test suites. Each module installs one suite and lists its cases."""

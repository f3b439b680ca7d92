"""Campaigns, triage, reports and the command line."""

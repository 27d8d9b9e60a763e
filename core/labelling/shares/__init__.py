"""Dealing images out to people, and handing each person theirs."""

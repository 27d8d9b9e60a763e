"""Why an estimate came out as it did: the Sweep and Tree panels."""

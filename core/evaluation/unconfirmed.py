"""What is said of labels and imported predictions that were made on other pixels."""

HOW_TO_CONFIRM = "Check them, then use `eyeline confirm`, or Image > Confirm in the window."

"""The predictor, its calibration and errors, and the saved model."""

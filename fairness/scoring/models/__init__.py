"""Stored models: scikit-learn, XGBoost, LightGBM, MLflow and Spark ML."""

"""Huawei ModelArts, which CloudBrain Two runs."""

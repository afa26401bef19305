"""Inference, which needs only numpy, ONNX Runtime and safetensors."""

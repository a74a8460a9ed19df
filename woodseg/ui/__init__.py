"""The Gradio app. It wires components to library calls and computes nothing itself."""

"""Missions in the format of Factory, which opencode-missions also keeps."""

"""The Qt windows. Qt is imported only when one of their modules is."""

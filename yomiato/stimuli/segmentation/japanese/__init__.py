"""Japanese segmentation: MeCab with UniDic for short units, and rules for long units and bunsetsu."""

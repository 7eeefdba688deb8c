"""The scale study of Pant et al.: which models recognise sizes that they never saw?"""

from PIL import Image


def paint(image, to, strength):
    box = (image.width // 4, image.height // 6, image.width * 3 // 4, image.height * 5 // 6)
    if to in ("blue", "green"):
        part = image.crop(box)
        image.paste(Image.blend(part, Image.new("RGB", part.size, to), strength), box)
    return image


def idle(image):
    return image

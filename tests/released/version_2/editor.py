from PIL import Image


def paint(image, instruction, strength):
    box = (image.width // 4, image.height // 6, image.width * 3 // 4, image.height * 5 // 6)
    part = image.crop(box)
    colour = "green" if "green" in instruction else "blue"
    image.paste(Image.blend(part, Image.new("RGB", part.size, colour), strength), box)
    return image


def idle(image, seed):
    return image


def judge(source, edited, instruction):
    return min(sum(abs(a - b) for a, b in zip(source.tobytes(), edited.tobytes())) / 40000, 1)

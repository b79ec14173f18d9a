"""Rectangles in fractions of an image's width and height."""

from typing import NamedTuple


class Box(NamedTuple):
    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def width(self) -> float:
        return max(self.x2 - self.x1, 0.0)

    @property
    def height(self) -> float:
        return max(self.y2 - self.y1, 0.0)

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def cx(self) -> float:
        return (self.x1 + self.x2) / 2

    @property
    def cy(self) -> float:
        return (self.y1 + self.y2) / 2

    def meet(self, other: "Box") -> "Box":
        return Box(max(self.x1, other.x1), max(self.y1, other.y1), min(self.x2, other.x2), min(self.y2, other.y2))

    def join(self, other: "Box") -> "Box":
        return Box(min(self.x1, other.x1), min(self.y1, other.y1), max(self.x2, other.x2), max(self.y2, other.y2))

    def iou(self, other: "Box") -> float:
        shared = self.meet(other).area
        return shared / max(self.area + other.area - shared, 1e-9)

    def share_inside(self, other: "Box") -> float:
        return self.meet(other).area / max(self.area, 1e-9)

    def grown(self, dx: float, dy: float) -> "Box":
        return Box(self.x1 - dx, self.y1 - dy, self.x2 + dx, self.y2 + dy)

    def within(self, frame: "Box") -> "Box":
        """This box in the coordinates of a picture cut out at `frame`."""
        x, y, w, h = frame.x1, frame.y1, frame.width, frame.height
        return Box((self.x1 - x) / w, (self.y1 - y) / h, (self.x2 - x) / w, (self.y2 - y) / h)

    def out_of(self, frame: "Box") -> "Box":
        """The inverse of `within`."""
        x, y, w, h = frame.x1, frame.y1, frame.width, frame.height
        return Box(x + self.x1 * w, y + self.y1 * h, x + self.x2 * w, y + self.y2 * h)

    def rounded(self, digits: int = 4) -> "Box":
        return Box(*(round(float(value), digits) for value in self))


WHOLE = Box(0.0, 0.0, 1.0, 1.0)

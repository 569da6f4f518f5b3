"""A distance sensor behind a folder like that of the kernel's srf04 driver."""

import subprocess

from harness import eventually
from house import HUBD, Site


class Distance(Site):
    def measures(self, millimetres):
        (self.folder / "new").write_text(f"{millimetres}\n")
        (self.folder / "new").rename(self.folder / "in_distance_raw")
        eventually("the reading", lambda: self.state("sensor.ceiling") == str(millimetres / 1000))

    def test_calibration_prints_lines_that_work(self):
        (self.folder / "in_distance_scale").write_text("0.001000\n")
        sensor = f"distance:\n  ceiling:\n    iio: {self.folder}\n"
        self.start(sensor, house="")
        self.assertIn("cannot read", self.hubd("doctor"))
        self.measures(2600)
        self.assertIn("has no levels", self.hubd("doctor"))
        talk = self.enterContext(subprocess.Popen([HUBD, "distance", "calibrate", "--config", self.folder / "hubd.yaml"],
                                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1))
        for millimetres in (2600, 300, 1100):
            while "press Enter" not in (line := talk.stdout.readline()):
                self.assertTrue(line)
            self.measures(millimetres)
            talk.stdin.write("\n")
        pasted = "".join(line for line in talk.stdout if line.startswith(("  ", "door_sensor:")))
        self.assertIn("    door: 30cm\n    car: 110cm\n    floor: 260cm\n", pasted)
        self.start(sensor + pasted, house="")
        for millimetres, state in ((2600, "on"), (300, "off")):
            self.measures(millimetres)
            eventually("the door's sensor", lambda state=state: self.state("binary_sensor.ceiling_door") == state)

/// The 40-pin header of a Raspberry Pi.
///
/// Its chip's number and its lines' names differ between models and kernels. The label and the offsets do not.
enum PiHeader {
    /// The labels of the header's chip: up to the Pi 3 and Zero 2, on the Pi 4, and on the Pi 5.
    static let labels = ["pinctrl-bcm2835", "pinctrl-bcm2711", "pinctrl-rp1"]
    /// How the labels of a Pi 5's other chips start. Their lines run the board itself.
    static let innerChips = "gpio-brcmstb"

    /// The pin of GPIO0, of GPIO1, and so on.
    private static let pins = [
        27, 28, 3, 5, 7, 29, 31, 26, 24, 21, 19, 23, 32, 33, 8, 10, 36, 11, 12, 35, 38, 40, 15, 16, 18, 22, 37, 13,
    ]

    static func pin(at offset: UInt32) -> Int? { offset < pins.count ? pins[Int(offset)] : nil }

    /// Returns the offset of the line with a name such as `GPIO17` or `PIN11`.
    static func offset(named name: String) -> UInt32? {
        if name.hasPrefix("GPIO") { return UInt32(name.dropFirst(4)) }
        guard name.hasPrefix("PIN"), let pin = Int(name.dropFirst(3)) else { return nil }
        return pins.firstIndex(of: pin).map(UInt32.init)
    }
}

/// What an advert says of a beacon.
public enum Frame: Equatable {
    /// An iBeacon or AltBeacon frame, which carry the same fields. `power` is the signal at 1 m.
    case beacon(uuid: UInt128, major: UInt16, minor: UInt16, power: Int8)
    /// An Eddystone frame. `id` is a 10-byte namespace and a 6-byte instance, and `power` is the signal at 0 m.
    case eddystone(id: UInt128, power: Int8)
    /// Eddystone's telemetry, which holds no identity.
    case battery(millivolts: UInt16)

    /// The signal at 1 m. Some beacons put zero or a voltage there instead.
    public var powerAtOneMetre: Double? {
        switch self {
        case .beacon(_, _, _, let power): power < 0 ? Double(power) : nil
        case .eddystone(_, let power): Double(power) - 41
        case .battery: nil
        }
    }

    /// The first beacon frame in a run of AD structures.
    public init?(advertisingData data: UnsafeRawBufferPointer) {
        var start = 0
        while start < data.count, case let length = Int(data[start]), length > 0, start + length < data.count {
            if let frame = Frame(
                type: data[start + 1], UnsafeRawBufferPointer(rebasing: data[(start + 2)..<(start + 1 + length)]))
            {
                self = frame
                return
            }
            start += length + 1
        }
        return nil
    }

    /// Reads one AD structure.
    public init?(type: UInt8, _ value: UnsafeRawBufferPointer) {
        guard value.count >= 16 else { return nil }
        func number<Number: FixedWidthInteger & BitwiseCopyable>(at offset: Int) -> Number {
            Number(bigEndian: value.loadUnaligned(fromByteOffset: offset, as: Number.self))
        }
        let start: UInt32 = number(at: 0)
        switch (type, value.count) {
        case (0xFF, 25...) where start == 0x4C00_0215, (0xFF, 26...) where start & 0xFFFF == 0xBEAC:
            self = .beacon(uuid: number(at: 4), major: number(at: 20), minor: number(at: 22), power: number(at: 24))
        case (0x16, 20...) where start >> 8 == 0xAAFE00: self = .eddystone(id: number(at: 4), power: number(at: 3))
        case (0x16, _) where start == 0xAAFE_2000: self = .battery(millivolts: number(at: 4))
        default: return nil
        }
    }
}

/// One report from a scan. Decoding allocates nothing, so a flood of strangers costs no memory.
public struct Advert: Equatable {
    /// The six bytes of the sender's address, in the order in which they are printed.
    public let address: UInt64
    /// Whether `address` is a random address, as a phone's is.
    public let isRandomAddress: Bool
    /// The signal in dBm.
    public let rssi: Int8?
    public let frame: Frame?

    public init(address: UInt64, isRandomAddress: Bool, rssi: Int8?, frame: Frame?) {
        (self.address, self.isRandomAddress, self.rssi, self.frame) = (address, isRandomAddress, rssi, frame)
    }

    /// Hands over each whole report in an HCI event packet, legacy or extended.
    public static func forEach(inEvent packet: UnsafeRawBufferPointer, _ body: (Advert) -> Void) {
        guard packet.count > 5, packet[0] == 0x04, packet[1] == 0x3E, packet[3] == 0x02 || packet[3] == 0x0D else {
            return
        }
        let isExtended = packet[3] == 0x0D
        // Before the data come the fixed fields, whose last is its length. A legacy report has its RSSI after the data.
        let (head, tail, addressType) = isExtended ? (24, 0, 2) : (9, 1, 1)
        var start = 5
        for _ in 0..<packet[4] {
            guard start + head <= packet.count, case let end = start + head + Int(packet[start + head - 1]),
                end + tail <= packet.count
            else { return }
            var address: UInt64 = 0
            for index in (1...6).reversed() { address = address << 8 | UInt64(packet[start + addressType + index]) }
            let rssi = Int8(bitPattern: packet[isExtended ? start + 13 : end])
            body(
                Advert(
                    address: address, isRandomAddress: packet[start + addressType] == 1, rssi: rssi == 127 ? nil : rssi,
                    frame: Frame(advertisingData: UnsafeRawBufferPointer(rebasing: packet[(start + head)..<end]))))
            start = end + tail
        }
    }
}

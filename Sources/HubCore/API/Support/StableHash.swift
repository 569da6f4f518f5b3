extension Sequence<UInt8> {
    /// FNV-1a, which unlike `hashValue` is the same in each run.
    public var stableHash: UInt64 {
        withContiguousStorageIfAvailable { bytes in bytes.reduce(into: .emptyHash) { $0.mix($1) } }
            ?? Array(self).stableHash
    }
}

extension UInt64 {
    static let emptyHash: UInt64 = 0xCBF2_9CE4_8422_2325

    mutating func mix(_ byte: UInt8) { self = (self ^ UInt64(byte)) &* 0x100_0000_01B3 }
}

import CLinux
import Glibc

extension UInt8 {
    var isDigit: Bool { (48...57).contains(self) }
}

extension Int {
    /// Python's `divmod`.
    func flooredDivision(by divisor: Int) -> (quotient: Int, remainder: Int) {
        let (quotient, remainder) = quotientAndRemainder(dividingBy: divisor)
        return remainder != 0 && (remainder < 0) != (divisor < 0)
            ? (quotient - 1, remainder + divisor) : (quotient, remainder)
    }
}

// Python's texts are code points. As Swift's characters, a line end or an accent would join its neighbour.
extension String {
    init(scalars: some Sequence<Unicode.Scalar>) { self.init(UnicodeScalarView(scalars)) }

    /// Splits the text at a separator. It searches with `memmem`, whose time is linear, while the time of `split` grows
    /// with the text times the separator.
    func pieces(between separator: String, most: Int = .max) -> [String] {
        let mark = Array(separator.utf8)
        return Array(utf8).withUnsafeBytes { bytes in
            var pieces = [String]()
            var rest = bytes
            while pieces.count < most, !mark.isEmpty, let start = rest.baseAddress,
                let found = memmem(start, rest.count, mark, mark.count)
            {
                let length = UnsafeRawPointer(found) - start
                pieces.append(String(decoding: rest.prefix(length), as: UTF8.self))
                rest = UnsafeRawBufferPointer(rebasing: rest.dropFirst(length + mark.count))
            }
            return pieces + [String(decoding: rest, as: UTF8.self)]
        }
    }
}

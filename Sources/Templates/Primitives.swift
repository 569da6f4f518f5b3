import Glibc

/// C's `printf`, for numbers.
func printed(_ format: String, _ arguments: any CVarArg...) -> String {
    var buffer = [CChar](repeating: 0, count: 1024)
    withVaList(arguments) { _ = vsnprintf(&buffer, buffer.count, format, $0) }
    return String(decoding: buffer.prefix { $0 != 0 }.map(UInt8.init(truncatingIfNeeded:)), as: UTF8.self)
}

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

    func pieces(between separator: String, most: Int = .max) -> [String] {
        Array(utf8).split(separator: Array(separator.utf8), maxSplits: most, omittingEmptySubsequences: false).map {
            String(decoding: $0, as: UTF8.self)
        }
    }
}

import Glibc

/// C's `printf`, for numbers.
public func printed(_ format: String, _ arguments: any CVarArg...) -> String {
    var buffer = [CChar](repeating: 0, count: 1024)
    withVaList(arguments) { _ = vsnprintf(&buffer, buffer.count, format, $0) }
    return String(decoding: buffer.prefix { $0 != 0 }.map(UInt8.init(truncatingIfNeeded:)), as: UTF8.self)
}

extension Double {
    /// The number with exactly so many decimals, and no sign if that is zero.
    public func text(decimals: Int) -> String {
        let text = printed("%.*f", Int32(decimals), self)
        return text.utf8.allSatisfy("-0.".utf8.contains) ? String(text.trimmingPrefix("-")) : text
    }

    /// The number rounded as Python rounds it.
    public func rounded(decimals: Int) -> Double { Double(text(decimals: decimals)) ?? self }

    /// The number rounded to twelve digits, which removes the error of binary arithmetic from a decimal result.
    public var withoutNoise: Double {
        guard isNormal, case let scale = pow(10, 11 - log10(abs(self)).rounded(.down)), scale >= 1, scale < 1e22 else {
            return self
        }
        return (self * scale).rounded() / scale
    }
}

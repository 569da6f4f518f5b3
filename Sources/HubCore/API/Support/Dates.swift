import CLinux
import FoundationEssentials
import Glibc

extension Date {
    /// Seconds since 1970, kept within the years 1 to 9999, so that no date from outside can overflow a whole number.
    private var boundedSeconds: Double { .minimum(.maximum(timeIntervalSince1970, -62_135_596_800), 253_402_300_799) }

    /// Seconds since 1970, rounded down.
    public var wholeSeconds: Int { Int(boundedSeconds.rounded(.down)) }

    /// The date in RFC 3339, in UTC and to the millisecond.
    public var rfc3339: String {
        let milliseconds = Int((boundedSeconds * 1000).rounded())
        let fraction = (milliseconds % 1000 + 1000) % 1000
        var seconds = (milliseconds - fraction) / 1000
        var fields = tm()
        gmtime_r(&seconds, &fields)
        return "\(fields.formatted("%FT%T")).\(String(1000 + fraction).dropFirst())Z"
    }

    /// The state of a button or an event that happens now. It differs from `last`, so that two in a millisecond are two.
    public func stamp(after last: String) -> String {
        let text = rfc3339
        return text == last ? addingTimeInterval(0.001).rfc3339 : text
    }

    /// Reads RFC 3339, and Mosquitto's form of it, which has a `Z` before the true offset.
    public init?(rfc3339 text: String) {
        var fields = tm()
        let fraction: Double? = text.withCString { start in
            guard let day = strptime(start, "%Y-%m-%d", &fields),
                "Tt ".utf8.contains(UInt8(truncatingIfNeeded: day[0])),
                let second = strptime(day + 1, "%H:%M:%S", &fields)
            else { return nil }
            var zone: UnsafeMutablePointer<CChar>? = second
            let fraction = second[0] == UInt8(ascii: ".") ? strtod(second, &zone) : 0
            guard let zone, fraction < 1 else { return nil }
            let offset = zone[0] == UInt8(ascii: "Z") && zone[1] != 0 ? zone + 1 : zone
            return strptime(offset, "%z", &fields)?.pointee == 0 ? fraction : nil
        }
        let offset = fields.tm_gmtoff
        let day = fields.tm_mday
        let seconds = timegm(&fields)
        // timegm turns 30 February into 2 March.
        guard let fraction, fields.tm_mday == day, seconds >= 0 else { return nil }
        self.init(timeIntervalSince1970: Double(seconds - offset) + fraction)
    }
}

extension tm {
    /// Formats with the codes of `strftime`.
    public func formatted(_ format: String) -> String {
        var fields = self
        return String(unsafeUninitializedCapacity: 32 + 12 * format.utf8.count) { buffer in
            buffer.withMemoryRebound(to: CChar.self) { strftime($0.baseAddress!, $0.count, format, &fields) }
        }
    }

    /// Sets the fields that the start of `text` gives, and returns the rest of it.
    public mutating func read(_ text: String, format: String) -> String? {
        text.withCString { strptime($0, format, &self).map { String(cString: $0) } }
    }
}

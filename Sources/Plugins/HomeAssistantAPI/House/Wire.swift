import FoundationEssentials
import HubCore
import Templates

// How Home Assistant writes times, contexts and values.

extension Date {
    /// Python before 3.11 cannot read a `Z`.
    var stamp: JSON { .string(rfc3339.dropLast() + "+00:00") }

    var seconds: JSON { .number((timeIntervalSince1970 * 1e6).rounded() / 1e6) }

    /// Reads a client's time, which is local unless it says otherwise.
    init?(given text: String?, as name: String) throws(Reply) {
        guard let text, !text.isEmpty else { return nil }
        guard let time = Timestamp(text) else { throw .refused("malformed", "Invalid \(name)") }
        self = time.date
    }
}

extension Provenance {
    var json: JSON { Value(self).json }
}

extension JSON {
    var bytes: [UInt8] {
        var bytes: [UInt8] = []
        write(to: &bytes)
        return bytes
    }

    /// The texts of a list, or of one text with commas.
    var words: [String] { (array ?? [self]).compactMap(\.string).flatMap(\.commaSeparated).filter { !$0.isEmpty } }

    /// A member that must be a text.
    func text(_ key: String) throws(Reply) -> String {
        guard let text = self[key].string else { throw .refused("malformed", "\(key) is missing, or is no text.") }
        return text
    }

    /// A member that must be an object, if it is there.
    func members(_ key: String) throws(Reply) -> [String: JSON] {
        guard let members = self[key] == .null ? [:] : self[key].object else {
            throw .refused("malformed", "\(key) is no object.")
        }
        return members
    }
}

extension Context {
    /// Writes what `part` gives for each item, with commas between, a few milliseconds at a time.
    func join<Item>(
        _ items: [Item], between start: String, _ end: String, _ part: @escaping (Item) -> [UInt8]?,
        then finish: @escaping ([UInt8]) -> Void
    ) {
        var bytes = Array(start.utf8)
        let empty = bytes.count
        var rest = items[...]
        longWork.repeating(about: "a list for the Home Assistant API") {
            // Most parts are ready, and looking at the clock after each would cost more than copying it.
            for item in rest.prefix(16) {
                guard let part = part(item) else { continue }
                if bytes.count > empty {
                    bytes.append(UInt8(ascii: ","))
                } else {
                    bytes.reserveCapacity(600 * items.count)
                }
                bytes.append(contentsOf: part)
            }
            rest = rest.dropFirst(16)
            guard rest.isEmpty else { return true }
            bytes.append(text: end)
            finish(exchange(&bytes, with: []))
            return false
        }
    }
}

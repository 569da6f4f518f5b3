import HubCore

/// Keeps out positions that a device gives as a state. Other positions are attributes, which the history never holds.
enum Privacy {
    private static let words: Set<String> = ["latitude", "longitude", "lat", "lon", "lng", "coordinates", "gps"]

    static func isNamedLikeAPlace(_ id: EntityID) -> Bool {
        id.domain == .sensor && words.contains(where: id.name.includes)
            && id.name.split(separator: "_").contains { words.contains(String($0)) }
    }

    /// The state on one line, unless it holds two numbers that are as exact as a position's.
    static func keepable(_ state: String) -> String {
        guard state.utf8.count(where: { $0 == UInt8(ascii: ".") }) >= 2 else { return state.printable }
        let numbers = state.split { !$0.isNumber && $0 != "." }
        let exact = numbers.count { Double($0).map { $0 <= 180 } == true && $0.drop { $0 != "." }.count > 3 }
        return exact >= 2 ? "(a position)" : state.printable
    }
}

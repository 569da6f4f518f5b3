extension Sequence {
    /// Returns the elements, sorted by one property.
    @inlinable
    public func sorted(by key: (Element) -> some Comparable) -> [Element] { sorted { key($0) < key($1) } }
}

extension Array where Element: Hashable {
    init(inOrderWithoutRepeats elements: [Element]) {
        var seen: Set<Element> = []
        self = elements.count < 2 ? elements : elements.filter { seen.insert($0).inserted }
    }
}

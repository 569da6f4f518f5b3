import HubCore

extension Config {
    /// Each person is followed at each fence and each beacon, so the work grows with their product.
    private static let mostPairs = 10_000

    /// Returns false, with a fault, if there are too many of those pairs.
    package func checkSizeOfHousehold() -> Bool {
        func count(_ key: String) -> Int { node(at: key)?.entries.count ?? 0 }
        guard count("people") * (count("geofence") + count("beacon")) > Self.mostPairs else { return true }
        reject(nil, "people times fences and beacons make over \(Self.mostPairs) pairs", fix: "Remove some")
        return false
    }
}

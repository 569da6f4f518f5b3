import Services
import Signals

/// A circle on the earth, and what a phone's report says about it.
struct Fence {
    let name: String
    let latitude: Double
    let longitude: Double
    let radius: Double
    let maxAccuracy: Double

    var place: Place { Place(name: name, latitude: latitude, longitude: longitude, radius: radius) }

    /// Whether the report is a position that counts, also one that leaves the side open or is about another fence.
    func takes(_ report: PhoneReport, fences: [String]) -> Bool {
        switch report.content {
        case .position(_, _, let accuracy, _): accuracy <= maxAccuracy
        case .circle(let name, _, let accuracy): fences.contains(name) && accuracy ?? 0 <= maxAccuracy
        case .beacon, .range: false
        }
    }

    /// Returns which side of the fence the phone is on, or nil if the report does not tell.
    func judge(_ report: PhoneReport) -> FenceReport? {
        func side(isInside: Bool, distance: Double? = nil, isDriving: Bool = false) -> FenceReport {
            FenceReport(
                isInside: isInside, distance: distance, isDriving: isDriving, time: report.time,
                isRetained: report.isRetained)
        }
        switch report.content {
        case .position(let latitude, let longitude, let accuracy, let isDriving):
            let distance = place.distance(toLatitude: latitude, longitude: longitude)
            guard distance <= radius || distance - accuracy > radius else { return nil }
            return side(isInside: distance <= radius, distance: distance, isDriving: isDriving)
        case .circle(let name, let entered, _): return name == self.name ? side(isInside: entered) : nil
        case .beacon, .range: return nil
        }
    }

}

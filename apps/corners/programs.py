"""Ordinary programs over the arrays of inputs.py. Each gives y.

The peer runs the same text with NumPy and SciPy, or else what follows " | ".
"""

ARITHMETIC = """
y = x * 2 + 1
y = sqrt(abs(x))
y = exp(-x * x) * sin(x)
y = where(x > 0, x, 0.1 * x)
y = clip(m, -1, 1)
y = round(f64, 2)
y = m - m[0]
y = m / m[:, :1]
y = xyz * array([1, 2, 3], dtype=float32)
y = three[0] + three[1] * three[2]
y = u8 // 3
y = u8 > 100
y = float32(u16) * 0.5
y = i32 % 7
y = i64 >> 3
y = f16 * 2
y = abs(c64)
y = c64 * conj(c64)
y = ~flags
y = swapped + 1
y = tiny + 1
y = columns + m
y = huge * 2
y = files - files[0]
y = zipped + cubes
y = nan_to_num(gaps)
y = arctan2(xyz[:, 0], xyz[:, 1])
"""
REDUCTIONS = """
y = sum(x)
y = std(x)
y = argmax(x)
y = mean(m, axis=0)
y = max(m, axis=1)
y = argmin(m, axis=0)
y = sum(xyz, axis=1)
y = mean(xyz, axis=0)
y = max(xyz, axis=1)
y = argmax(nine, axis=1)
y = std(three, axis=0)
y = var(hundred, axis=1)
y = norm(xyz, axis=1)
y = sum(columns, axis=1)
y = mean(tiny, axis=0)
y = max(huge)
y = mean(files, axis=0)
y = std(zipped, axis=0)
y = mean(cubes, axis=(1, 2))
y = nanmean(gaps, axis=0)
y = sum(u16, axis=0)
y = count_nonzero(flags)
y = any(flags, axis=0)
y = mean(float32(f16))
y = sum(c64, axis=0)
y = v - mean(v, axis=0)
y = (m - mean(m)) / std(m)
y = mean(v.reshape(-1, 64, 4, 64, 4), axis=(2, 4))
y = ptp(v, axis=0)
y = histogram(x, 256)[0]
y = histogram2d(xyz[:, 0], xyz[:, 1], 64)[0]
y = bincount(labels)
y = bincount(labels, weights=x)
y = bincount(i)
y = group_mean(x, labels) | y = bincount(labels, x) / bincount(labels)
y = average(m, axis=1, weights=arange(4096.0))
"""
LAYOUT = """
y = m.T
y = xyz.T
y = three.T
y = u8.T
y = transpose(v, (1, 2, 0))
y = transpose(zipped, (1, 0, 2))
y = columns
y = tiny.T
y = x[::2]
y = x[::-1]
y = m[::3, ::5]
y = m[:, 7]
y = v[:, 100:110, 100:110]
y = xyz[:, ::-1]
y = concatenate([m, m], axis=1)
y = stack([x, -x], axis=1)
y = roll(m, 5, axis=1)
y = repeat(m, 2, axis=1)
y = tile(three, (2, 1))
y = pad(v, 3, mode="reflect")
y = tril(m)
y = diff(x)
y = diff(xyz, axis=1)
y = gradient(m, axis=0)
y = roll(m, 1, 0) + roll(m, -1, 0) + roll(m, 1, 1) + roll(m, -1, 1) - 4 * m
y = m[2:, 1:-1] + m[:-2, 1:-1] + m[1:-1, 2:] + m[1:-1, :-2]
"""
ORDER = """
y = sort(x)
y = sort(i64)
y = sort(huge)
y = sort(m, axis=0)
y = sort(m, axis=1)
y = sort(u8, axis=1)
y = sort(three, axis=0)
y = sort(xyz, axis=1)
y = sort(nine, axis=1)
y = sort(hundred, axis=1)
y = argsort(x) | y = argsort(x, kind="stable")
y = argsort(three, axis=0)
y = argsort(nine, axis=1) | y = argsort(nine, axis=1, kind="stable")
y = median(x)
y = median(three, axis=0)
y = median(nine, axis=1)
y = median(v, axis=0)
y = median(u16, axis=0)
y = nanmedian(gaps, axis=0)
y = percentile(x, [1, 50, 99])
y = percentile(hundred, 90, axis=1)
y = unique(labels)
y = unique(i32[::16])
y = searchsorted(linspace(-4, 4, 1000), x)
y = digitize(x, [-1, 0, 1])
y = interp(x, linspace(-5, 5, 500), linspace(0, 1, 500) ** 2)
y = isin(labels, [1, 5, 77, 300])
y = isin(u16, arange(0, 4096, 3))
y = isin(i32, few)
y = isin(i, i[::2] + 1)
"""
SELECTION = """
y = x[x > 0]
y = x[x > 3]
y = m[m[:, 0] > 0]
y = m[:, m[0] > 0]
y = xyz[xyz[:, 2] > 0]
y = v[:, bad]
y = flatnonzero(x > 2)
y = x[i]
y = x[few]
y = m[p]
y = m[:, p % 4096]
y = columns[p]
y = xyz[i // 4]
y = zipped[p[:64] % len(zipped)]
y = linspace(0, 1, 4096)[u16]
y = m[i // 4096, i % 4096]
y = take_along_axis(nine, argsort(nine, axis=1)[:, :2], 1)
y = nanmean(zipped[arange(len(zipped)) % 12 < 3][:, abs(arange(256) - 90) < 30])
y = x; y[y < 0] = 0
y = x; y[x > 0] = x[x > 0] * 2
y = x; y[i] = 0
y = x; y[i] = x[i] + 1
y = x; y[few] = 0
y = m; y[p[:100]] = 0
y = m; y[:, 5:900] = 1
y = v; y[:, bad] = 0
y = m; y[::2] = -m[::2]
"""
SCANS_AND_FILTERS = """
y = cumsum(f64)
y = cumsum(float64(m), axis=0)
y = cumsum(xyz, axis=1)
y = cumsum(labels)
y = cumsum(fft(blosc, n=len(blosc) * 8 // 5, axis=0), axis=1)
y = gaussian_filter(v, 2)
y = gaussian_filter(m, 20)
y = gaussian_filter1d(xyz, 3, axis=0)
y = uniform_filter(m, 5)
y = uniform_filter(m, 101)
y = uniform_filter1d(x, 100001)
y = maximum_filter(m, 31)
y = minimum_filter1d(x, 10001)
y = median_filter(u16, (1, 3, 3))
y = median_filter(x, 5)
y = median_filter(x, 101)
y = median_filter(x, 1001)
y = median_filter(m[: len(m) // 16], 15)
y = convolve1d(x, hanning(33))
y = convolve1d(x, hanning(8193), mode="constant") | y = signal.oaconvolve(x, hanning(8193), "same")
y = sobel(m)
y = laplace(v)
y = binary_dilation(flags)
y = sosfilt(butter(4, 0.1, output="sos"), f64)
y = sosfiltfilt(butter(4, 0.1, output="sos"), m, axis=1)
y = resample_poly(x, 2, 3)
y = welch(x, nperseg=1024)[1]
y = rolling(v, 9, "mean", axis=0)[8:] | y = uniform_filter1d(v, 9, 0)[4:-4]
y = label(v > 1)[0]
y = shift(v, (0, 0.5, 1.5), order=1)
y = zoom(m, 0.5, order=1)
y = fftconvolve(m, ones((31, 31), dtype=float32), "same")
"""
ALGEBRA = """
y = rfft(x)
y = rfft(m, axis=0)
y = fft2(c64)
y = abs(rfft(hundred))
y = irfft(rfft(v))
y = m.T @ m
y = m @ m[:256].T
y = m @ m[0]
y = xyz @ eye(3, dtype=float32)
y = spd @ spd
y = mats @ mats
y = dot(f64, f64)
y = cov(tall.T)
y = inv(mats)
y = det(mats)
y = solve(mats, mats[:, :, :1])
y = eigvalsh(mats)
y = cholesky(spd)
y = solve(spd, ones(len(spd)))
y = lstsq(tall, tall[:, 0] + 1)[0]
y = svdvals(tall)
y = outer(x[:4096], m[:, 0])
"""
SIGNALS = """
y = lfilter(*butter(4, 0.2), x)
y = lfilter(*butter(2, 0.2), m, axis=0)
y = lfilter(firwin(101, 0.2), 1, x)
y = filtfilt(*iirnotch(60, 30, 4096), f64)
y = filtfilt(*butter(6, 0.2), m)
y = filtfilt(*butter(4, 0.1), f64, method="gust", irlen=500)
y = f64 * get_window(("tukey", 0.25), len(f64))
y = signal.correlate(x, x[:4096], mode="valid")
y = oaconvolve(f64, f64[:1000], mode="same")
y = abs(hilbert(x))
y = abs(hilbert(m))
y = detrend(f64)
y = detrend(m, axis=0)
y = csd(three[0], three[1], nperseg=1024)[1]
y = coherence(three[0], three[0] + three[1], nperseg=1024)[1]
y = welch(x, nperseg=4096, average="median")[1]
y = find_peaks(x)[0]
y = find_peaks(x, height=3, distance=500)[0]
y = find_peaks(f64, prominence=5, width=1)[0]
y = polyfit(linspace(-1, 1, len(f64)), f64, 3)
y = polyfit(arange(len(m)), m, 2)
y = hypot(*meshgrid(m[0], m[:, 0]))
y = m[ix_(p, arange(4096) % 3 == 0)]
y = unravel_index(i, (len(m), 4096))[1]
y = unwrap(f64 * 3)
y = trapezoid(m, axis=0)
y = trapezoid(three[0], three[1])
y = erf(x)
"""
# Their values differ from NumPy's, so only their shapes are compared.
RANDOM = """
y = random.uniform(size=x.shape) | y = default_rng().uniform(size=x.shape)
y = random.normal(x, dtype=float32) | y = x + default_rng().standard_normal(len(x), "f4")
y = random.integers(0, 1000, size=f64.shape) | y = default_rng().integers(0, 1000, f64.shape)
y = random.poisson(u16[::4]) | y = default_rng().poisson(u16[::4])
"""
POINTS = "y = m; " + "; ".join(f"y[{k * 37 % 256}, {k * 41}] = {k}" for k in range(100))
PIXELS = "y = v; " + "; ".join(f"y[:, {k * 37 % 256}, {k * 2}] = 0" for k in range(100))

GROUPS = (ARITHMETIC, REDUCTIONS, LAYOUT, ORDER, SELECTION, SCANS_AND_FILTERS, ALGEBRA, SIGNALS)
PROGRAMS = "\n".join(map(str.strip, (*GROUPS, RANDOM, POINTS, PIXELS))).splitlines()

/* MLpol under the square loss with no checks, gaps or labels: the limit that the engine is measured against. */
void mlpol(long rows, long count, const double *restrict y, const double *restrict experts,
           double *restrict predictions, double *restrict weights) {
    double regret[count], variance[count], largest = 0;
    for (long k = 0; k < count; k++) regret[k] = variance[k] = 0;
    for (long t = 0; t < rows; t++, experts += count, weights += count) {
        double total = 0, prediction = 0;
        for (long k = 0; k < count; k++) {
            weights[k] = regret[k] > 0 ? regret[k] / (variance[k] + largest) : 0;
            total += weights[k];
        }
        for (long k = 0; k < count; k++) {
            weights[k] = total > 0 ? weights[k] / total : 1.0 / count;
            prediction += weights[k] * experts[k];
        }
        predictions[t] = prediction;
        for (long k = 0; k < count; k++) {
            double r = 2 * (prediction - y[t]) * (prediction - experts[k]);
            regret[k] += r;
            variance[k] += r * r;
            if (r * r > largest) largest = r * r;
        }
    }
}
